<!-- What the two flocking examples share. Each brings its own plugin for <boid>. -->
<library>
  <template name="bird" x="{random(0, 960)}" y="{random(0, 600)}"
            vx="{random(-100, 100)}" vy="{random(-100, 100)}">
    <shape points="9,0 -6,5 -3,0 -6,-5" fill="hsl({random(170, 300)} 90% 72%)"/>
    <boid/>
    <on event="tick"><set name="self.angle" to="atan2(self.vy, self.vx)"/></on>
    <on event="tick" if="not -10 le self.x lt 970"><set name="self.x" to="wrap(self.x, -10, 970)"/></on>
    <on event="tick" if="not -10 le self.y lt 610"><set name="self.y" to="wrap(self.y, -10, 610)"/></on>
  </template>

  <scene name="sky" background="#10162b">
    <repeat count="{game.birds}"><entity extends="bird"/></repeat>
  </scene>

  <test name="the birds settle at their speed">
    <wait seconds="0.5"/>
    <each of="bird" as="b"><expect that="round(hypot(b.vx, b.vy)) == b.boid.speed"/></each>
  </test>
</library>
