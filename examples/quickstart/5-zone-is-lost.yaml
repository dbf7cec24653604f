# Zone c is lost. What fits moves to the other zones; what does not fit waits, and says why.
- type: zone.lost
  data: { zone: c }
