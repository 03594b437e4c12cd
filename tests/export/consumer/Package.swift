// swift-tools-version: 6.0
import PackageDescription

let package = Package(
    name: "Consumer",
    platforms: [.macOS(.v13)],
    dependencies: [.package(name: "ALPR", path: "../ios")],
    targets: [
        .executableTarget(name: "read-plate", dependencies: [.product(name: "ALPR", package: "ALPR")]),
        .executableTarget(name: "check-core-ml", dependencies: [.product(name: "ALPRCoreML", package: "ALPR")]),
    ]
)
