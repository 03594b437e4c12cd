import ALPR
import Foundation

let photo = try Data(contentsOf: URL(fileURLWithPath: CommandLine.arguments[1]))
let reader = try Reader.bundled()
print(BundledRelease.version ?? "none")
print(reader.model.manifestHash)
print(try reader.read(GrayImage(pgm: photo)).map(\.formatted))
