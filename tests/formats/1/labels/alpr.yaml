format_version: 1
kind: scenes
country: "NO"
