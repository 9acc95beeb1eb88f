"""From a paragraph to a control-flow graph of frames, and from descriptions to objects."""
