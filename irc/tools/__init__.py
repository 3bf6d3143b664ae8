"""The commands. Each imports the compiler only after it has read its flags."""
