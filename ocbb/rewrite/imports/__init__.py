"""Reading and changing the imports of Python, JavaScript and TypeScript files, so that moved code keeps working."""
