site_name: Roadster
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from the network
extra_css: [site.css]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - index.md
      - tutorial.md
      - tutorial-mechanism.md
      - tutorial-controller.md
      - examples.md
      - course.md
      - conventions.md
      - glossary.md
  - Building a scenario:
      - scenarios.md
      - bodies.md
      - forces.md
      - joints.md
      - tables.md
      - formulas.md
      - stepping.md
      - meshes.md
      - urdf.md
  - The physics:
      - physics.md
      - drop-tests.md
      - tyres.md
      - aerodynamics.md
      - rockets.md
  - Analysing:
      - design.md
      - studies.md
      - fit.md
      - modes.md
      - derive.md
      - evidence.md
  - Showing:
      - pictures.md
      - viewers.md
      - lab.md
      - report.md
  - Reference:
      - commands.md
      - python.md
      - results.md
  - About Roadster:
      - speed.md
      - validation.md
      - architecture.md
