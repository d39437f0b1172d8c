import org.jetbrains.kotlin.gradle.dsl.KotlinVersion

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

kotlin {
    jvmToolchain(17)
    // React Native pins Kotlin 2.1, whose compiler cannot read a library or a stdlib that was built for 2.3.
    coreLibrariesVersion = "2.1.20"
    compilerOptions {
        languageVersion = KotlinVersion.KOTLIN_2_1
        apiVersion = KotlinVersion.KOTLIN_2_1
    }
}

dependencies {
    // From 5.17 on, its native libraries load on devices with 16 KB pages.
    api("net.java.dev.jna:jna:5.17.0@aar")
}
