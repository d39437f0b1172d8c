// swift-tools-version: 6.0

import PackageDescription

let package = Package(
    name: "phone",
    platforms: [.macOS(.v13)],
    dependencies: [.package(path: "../../bindings-swift")],
    targets: [.executableTarget(name: "phone", dependencies: [.product(name: "T3Kickoff", package: "bindings-swift")])]
)
