"""Su, Qian, Pi and Wang's method as published, at full resolution."""
