# Archives the demo site, which is drawn entirely by script. `just demo` serves it and runs this profile.
# To archive a real site, change the seed.
seeds:
  - http://127.0.0.1:8642/
limits:
  pages: 50
