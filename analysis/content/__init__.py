"""What pictures show: faces, text, people, animals and objects, and the maps that these things make."""
