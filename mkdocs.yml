site_name: ptoas
site_dir: build/site
# So that the pages also open from the disk.
use_directory_urls: false
theme:
  name: readthedocs
  # It would be loaded from another site.
  highlightjs: false
extra_css: [site.css]
hooks: [docs/source_pages.py]
exclude_docs: "*.py"
not_in_nav: /source/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Contents: index.md
  - Learn:
      - learn/a5.md
      - learn/tiles.md
      - learn/vmi.md
      - learn/physical.md
  - How to:
      - how-to/tilelang.md
      - how-to/python.md
      - how-to/debug.md
      - how-to/tune.md
      - how-to/device-objects.md
      - how-to/from-ptoas.md
  - Reference:
      - The ptoas command: reference/ptoas.md
      - The pto-sim command: reference/pto-sim.md
      - reference/findings.md
      - reference/python.md
      - reference/cpp.md
      - reference/programs.md
      - Op reference: reference/ops.md
      - reference/tiles.md
      - reference/tile-ops.md
      - reference/tile-moves.md
      - reference/vmi.md
      - reference/cube.md
      - reference/simt.md
      - reference/debug-ops.md
      - reference/differences.md
      - reference/unsupported.md
      - reference/architecture.md
      - reference/optimizer.md
      - reference/cycle-model.md
      - performance.md
      - verification.md
      - reference/glossary.md
