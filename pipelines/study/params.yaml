# Every setting of `dvc repro pipelines/study/dvc.yaml`. Paths are from the project's folder.

format_version: 1
seed: 1
workers: 0                 # 0 uses every core. Timed stages always use one

photos:
  test: null               # a labelled folder to score on, in place of generated scenes
  train: null              # a labelled folder to train on, beside the generated pictures

samples:
  plates: 5200             # each gives two close-ups
  backgrounds: 900         # plate-free 640x480 pictures, each used in 8 variants
  tuning_scenes: 100       # on which the model's neighbour counts are chosen
  test_scenes: 150
  # Like the theses' photos: one row, seen from about straight ahead, mostly in good light.
  variety:
    countries:
      {"NO": 2.5, "TR": 2.5, "SE": 1, "DK": 1, "FI": 1, "DE": 1, "GB": 1, "FR": 1, "IT": 1, "ES": 1,
       "NL": 1, "PL": 1, "CZ": 1, "SK": 1, "HR": 1, "RO": 1, "BR": 1}
    free_text_share: 0.15
    two_row_share: 1.0e-9  # it must be above 0
    light_on_dark_share: 0
    odd_typeface_share: 0.3
    max_tilt_deg: 10
    max_turn_deg: 30
    max_pitch_deg: 20
    severity: 0.4

# Ringset's table 5.1. Each cascade is trained once, and the shorter ones are its first stages.
cascades:
  kinds: [haar, mb-lbp]
  positives: [5000, 10000]
  stages: [12, 15]
boosting:
  negatives: 4354
  hit_rate: 0.995
  false_alarm_rate: 0.5
  max_stumps: 100
  haar_features: 3000      # drawn for each stage, of the window's 220,000

# Photos are scaled to as many pixels as the frame has, and keep their shape. `original` leaves them.
frames: [640x480, 1280x720, 1920x1080]

recognisers:
  svm_c: 0.3
  mlp_epochs: 30
  bank_epochs: 8
kfold:
  folds: [5, 10]
  characters: 20000        # of all countries
  norwegian_characters: 50000 # Norway's plates alone, in their own typefaces, like Ringset's 5,162
  tesseract_characters: 1000
