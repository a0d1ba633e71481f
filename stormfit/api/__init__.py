"""What the HTTP API takes and answers, shared by the service and the client."""
