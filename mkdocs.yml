site_name: w2vlite
site_description: A fast replacement for gensim's Word2Vec, FastText and Doc2Vec
site_dir: build/site
use_directory_urls: false # so that the site also works when it is opened from disk
strict: true
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Advice: advice.md
  - Vectors: [migration.md, training.md, distributed.md, text.md, phrases.md, recommending.md, graphs.md, classic.md]
  - Networks: [recurrent.md, shapes.md, deploying.md]
  - Reference: [cli.md, files.md, performance.md, changelog.md]
  - API: [api/models.md, api/vectors.md, api/corpora.md, api/networks.md, api/layers.md, api/classic.md, api/plots.md]
  - Internals: [development.md, kernels.md]
