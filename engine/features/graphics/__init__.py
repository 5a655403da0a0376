"""What is drawn, and how it is lit and seen."""
