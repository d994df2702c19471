title: When does learning features help?
author: the lazyfeat developers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", _build, benchmarks, docs, lazyfeat, lazyfeat_build, notebooks, tests, README.md]

# papermill executes the chapters. Jupyter Book's own cache would miss changes in the package.
execute:
  execute_notebooks: "off"

bibtex_bibfiles: [book/references.bib]

parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]

launch_buttons:
  notebook_interface: ""

sphinx:
  extra_extensions: [sphinx-mathjax-offline, sphinx.ext.autodoc, lazyfeat_build.sphinx_extension.plugin]
  config:
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_copy_source: false
    html_scaled_image_link: false
    copybutton_prompt_text: ">>> |\\.\\.\\. "
    copybutton_prompt_is_regexp: true
    numfig: false  # figure numbers would be mistaken for those of the papers
    nb_render_plugin: lazyfeat
    nb_render_markdown_format: myst
    nb_output_stderr: remove-warn
    nb_code_prompt_show: "Show the code"
    nb_code_prompt_hide: "Hide the code"
    autodoc_typehints: none
    autodoc_preserve_defaults: true
    default_role: code
    add_module_names: true
