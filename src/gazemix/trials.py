"""All that a lab needs to add a stimulus or a trial type of its own. docs/trial-plug-ins.md has examples."""

from gazemix.experiments.tasks.plugins import Layer, Trial, plugin

__all__ = ["Layer", "Trial", "plugin"]
