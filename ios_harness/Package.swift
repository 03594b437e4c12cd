// swift-tools-version: 6.0
import PackageDescription

let package = Package(
    name: "ALPRKit",
    platforms: [.iOS(.v16), .macOS(.v13)],
    products: [
        .library(name: "ALPRKit", targets: ["ALPRKit"]),
        .executable(name: "alpr-read", targets: ["alpr-read"]),
    ],
    targets: [
        .target(name: "ALPRKit"),
        .executableTarget(name: "alpr-read", dependencies: ["ALPRKit"]),
        .testTarget(name: "ALPRKitTests", dependencies: ["ALPRKit"]),
    ]
)
