// `build-android` runs this once it has generated the sources and built the native libraries.
plugins {
    id("com.android.library") version "8.13.0"
    kotlin("android") version "2.3.20"
}

android {
    namespace = "t3.kickoff"
    compileSdk = 36
    defaultConfig {
        minSdk = 24
        consumerProguardFiles("consumer-rules.pro")
    }
}

kotlin { jvmToolchain(17) }

dependencies {
    // From 5.17 on, its native libraries load on devices with 16 KB pages.
    api("net.java.dev.jna:jna:5.17.0@aar")
}
