// swift-tools-version: 6.0

import PackageDescription

// `build-xcframework` makes the Apple library. Elsewhere `build` does, and the linker is told where it is.
#if os(macOS)
    let library = Target.binaryTarget(name: "T3KickoffFFI", path: "T3KickoffFFI.xcframework")
#else
    let library = Target.systemLibrary(name: "T3KickoffFFI")
#endif

let package = Package(
    name: "T3Kickoff",
    platforms: [.iOS(.v15), .macOS(.v13)],
    products: [.library(name: "T3Kickoff", targets: ["T3Kickoff"])],
    targets: [
        library,
        .target(name: "T3Kickoff", dependencies: ["T3KickoffFFI"]),
        .testTarget(name: "T3KickoffTests", dependencies: ["T3Kickoff"]),
    ]
)
