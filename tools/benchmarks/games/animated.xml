<game size="1280 720">
  <var name="n" value="10000"/>
  <template name="dot" x="{random(0, 1280)}" y="{random(0, 720)}">
    <sprite image="dots.png" grid="8 8"/>
    <animation fps="12" time="{random(0, 0.6)}"/>
    <on event="start">
      <tween name="self.x" to="random(0, 1280)" seconds="{random(2, 6)}" ease="in_out"
             pingpong="true" loop="true"/>
    </on>
  </template>
  <scene name="main">
    <repeat count="{game.n}"><entity extends="dot"/></repeat>
  </scene>
</game>
