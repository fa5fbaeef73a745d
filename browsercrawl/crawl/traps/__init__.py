"""Telling views and traps from content. Likeness only orders the queue; a sample from all over a family sets it aside.

`filing` puts each link in a family by its `shapes`. `comparing` and `originals` tell what a page adds, and `appraising`
counts that for its family. `queueing` holds back the links of barren families, and `sampling` decides about those.
"""
