title: icdbook
author: The icdbook authors
copyright: "2027"
only_build_toc_files: true
# `icdbook build` runs the notebooks itself, with papermill.
execute: {execute_notebooks: "off"}
bibtex_bibfiles: [references.bib]
html: {use_multitoc_numbering: false}
parse:
  myst_enable_extensions: [colon_fence, dollarmath]
sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon]
  recursive_update: true
  config:
    html_static_path: [assets]
    html_css_files: [book.css]
    # A copy of MathJax, so that the book opens from disk with no network.
    mathjax_path: tex-svg-full.js
    bibtex_reference_style: author_year
    nb_render_markdown_format: myst
    nb_merge_streams: true
    default_role: literal
    myst_heading_anchors: 3
    autodoc_typehints: none
    napoleon_use_ivar: true
    nitpick_ignore_regex: [["py:.*", ".*"]]
    # Without this, search appears twice and the sidebar's button is dead.
    html_theme_options: {navbar_persistent: []}
