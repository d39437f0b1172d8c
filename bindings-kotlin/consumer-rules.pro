# JNA finds these classes and their members by name.
-keep class com.sun.jna.** { *; }
-keep class t3.kickoff.** { *; }
-dontwarn java.awt.**
