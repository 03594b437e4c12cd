// swift-tools-version: 6.0
import PackageDescription

let package = Package(
    name: "App",
    platforms: [.macOS(.v13)],
    dependencies: [.package(path: "Vendor/ALPR")],
    targets: [.executableTarget(name: "app", dependencies: [.product(name: "ALPR", package: "ALPR")])]
)
