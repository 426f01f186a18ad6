"""The Open Source Leg, on the opensourceleg SDK. It has never run on a real leg."""
