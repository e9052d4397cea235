"""From YAML to a frozen, validated Experiment."""
