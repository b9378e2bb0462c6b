"""Finding the blur of a photograph from the photograph alone.

`chooser.explain` is the way in. It asks each fitter in turn for `candidates`, and keeps the one
that costs least. All of them see the `problem`: the picture as light, on a `pyramid` of scales.

1. `free_form` finds a PSF of any shape, from coarse to fine. On each level it alternates the
   `edge_step` (which edges were sharp?) with the `kernel_update` (which PSF turns them into the
   picture?), and `l0_refinement` corrects the PSF's weights. Once the PSF is roughly known,
   `tone_curve` tells whether the blur happened in light or in stored values.
2. `two_tone` does the same for print, whose sharp picture is only ink and paper.
3. `light_streaks` reads the PSF from the trail of a small light.
4. `parametric` fits the `families` (streak, disk, Gaussian) to the best PSF and to the cepstrum.
   If nothing has helped so far, `free_form` tries again more thoroughly.
5. `prior_refinement` improves the best free form against the learned prior's restoration.

Where the camera seems to have turned, `varying_blur` has `camera_motion` fit one path to a
`patch_grid` over the whole frame, with the same edge steps and the `path_update`, and then lets
`local_refinement` correct each patch. `moving_subject` and `defocus_map` start from the blur map
network, and `inscribed` finds where a region's blur can be read.

`scoring` gives the cost: the picture's `likelihood` under a PSF, and the critic's opinion of a
sample that is restored with it.
"""
