# The power that just injures the retina, and how far it may differ from one eye to another.
# The spreads are for illustration: put in those of your own species and wavelength.
name: Retinal threshold with its interval

layers:
  - name: vitreous
    thickness: 1 mm
    <<: &water {conductivity: $conductivity, density: 1000 kg/m^3, specific_heat: 4186 J/(kg K)}
    absorption: 0
  - {name: rpe, thickness: 10 um, absorption: 500 1/cm, <<: *water}
  - {name: choroid, thickness: 150 um, absorption: 80 1/cm, <<: *water}
  - {name: sclera, thickness: 1 mm, absorption: 0, <<: *water}

parameters: {conductivity: 0.6 W/(m K)}   # one value for all four layers

boundaries:
  surface: {type: fixed, temperature: 37 degC}
  deep: {type: fixed, temperature: 37 degC}

initial: 37 degC

sources:
  - type: beer_lambert
    power: 18 mW               # at the cornea
    transmission: 0.75         # of the eye's media
    beam: {profile: gaussian, radius: 100 um, level: 1/e^2}
    schedule: {duration: 100 ms}

time: {end: 250 ms}

probes: {rpe: 1.005 mm}

damage: welch_polhamus
threshold: {probe: rpe, damage: 1}

uncertainty:
  layers.rpe.absorption: {factor: 1.3}              # lognormal: one deviation is this factor
  layers.choroid.absorption: {factor: 1.4}
  layers.rpe.thickness: {from: 8 um, to: 12 um}     # uniform
  sources.0.transmission: {from: 0.65, to: 0.85}
  sources.0.beam.radius: 10 %                       # normal
  parameters.conductivity: 0.04 W/(m K)

sampling:
  # Without this, the time to injury and the lesion's sizes too. Only some eyes have those, so they take more draws.
  figures: [threshold, probes.rpe.peak_degC, probes.rpe.damage]

fd: {tolerance: 1e-4}
