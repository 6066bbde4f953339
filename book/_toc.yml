format: jb-book
root: index
parts:
  - caption: Start here
    chapters:
      - file: rerun
      - file: reference/own-model
      - file: notation
  - caption: Task and data
    chapters:
      - file: 01_icd_coding
      - file: 02_corpora
      - file: 03_sections
      - file: 04_word_vectors
      - file: 05_metrics
  - caption: Models
    chapters:
      - file: 06_label_attention
        sections:
          - file: baselines
      - file: 07_ontological_attention
      - file: 08_discnet
      - file: 09_reconciled_embedding
      - file: 09b_pretrained
  - caption: Evidence
    chapters:
      - file: 10_benchmark
      - file: 11_ablations
      - file: 12_gate_norms
      - file: 13_tsne
      - file: 14_attention
  - caption: Labels
    chapters:
      - file: 15_smoking
      - file: 16_revisions
  - caption: Beyond
    chapters:
      - file: 17_evidence_coder
      - file: 18_cost
      - file: 19_scorecard
  - caption: Reference
    chapters:
      - file: reference/commands
      - file: reference/recipes
      - file: reference/settings
      - file: reference/study
      - file: reference/claims
      - file: reference/mimic
      - file: reference/own-notes
      - file: reference/simulator
      - file: reference/teaching
      - file: reference/api
      - file: reference/bibliography
