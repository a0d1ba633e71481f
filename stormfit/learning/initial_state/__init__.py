"""How a prediction starts on new data, and how long that start matters."""
