# @package _global_
# Redraw paper_figures/ from its stored tables
study: bench.report.gallery.Gallery
