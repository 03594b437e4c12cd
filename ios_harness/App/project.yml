# The host app, for XcodeGen. A phone cannot run a package's tests without one.
name: ALPRHost
options:
  deploymentTarget: {iOS: "16.0"}
settings:
  base:
    SWIFT_VERSION: "6.0"
    GENERATE_INFOPLIST_FILE: "YES"
    MARKETING_VERSION: "1.0"
    CURRENT_PROJECT_VERSION: "1"
    CODE_SIGN_STYLE: Automatic
    # An identifier can belong to one team only.
    PRODUCT_BUNDLE_IDENTIFIER: "org.example.alpr$(DEVELOPMENT_TEAM).$(TARGET_NAME)"
packages:
  ALPR: {path: ../../artifacts/ios}
  Benchmark: {path: ../Benchmark}
targets:
  Host:
    type: application
    platform: iOS
    sources: [Host]
    dependencies:
      - {package: ALPR, product: ALPRCoreML}
    settings:
      base:
        INFOPLIST_KEY_NSCameraUsageDescription: Reads the licence plates in view.
        INFOPLIST_KEY_UIApplicationSceneManifest_Generation: "YES"
        INFOPLIST_KEY_UILaunchScreen_Generation: "YES"
        INFOPLIST_KEY_UISupportedInterfaceOrientations: UIInterfaceOrientationPortrait
  DeviceTests:
    type: bundle.unit-test
    platform: iOS
    sources:
      - ../Benchmark/Tests/BenchmarkTests/DeviceBenchmark.swift
      # Written by `alpr bench run`. The camera example builds without it.
      - {path: inputs, type: folder, buildPhase: resources, optional: true}
    dependencies:
      - {target: Host}
      - {package: Benchmark, product: ALPRBench}
schemes:
  Camera:
    build:
      targets: {Host: all}
    run: {config: Release}
  Benchmark:
    build:
      targets: {Host: all, DeviceTests: [test]}
    # A debugger or coverage would spoil the times.
    test: {config: Release, debugEnabled: false, gatherCoverageData: false, targets: [DeviceTests]}
