"""An oracle for rename and delete that shares no code with them: PHP runs a program before and after each edit."""
