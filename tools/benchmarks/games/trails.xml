<game size="1280 720">
  <var name="n" value="200"/>
  <scene name="main">
    <repeat count="{game.n}">
      <entity x="{random(0, 1280)}" y="{random(0, 720)}" vx="{random(-300, 300)}" vy="{random(-300, 300)}">
        <trail/>
        <wrap/>
      </entity>
    </repeat>
  </scene>
</game>
