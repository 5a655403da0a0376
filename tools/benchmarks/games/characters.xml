<game size="1280 720">
  <var name="n" value="200"/>
  <scene name="main">
    <repeat count="{game.n}">
      <entity x="{random(0, 1280)}" y="{random(0, 720)}" vx="{random(-150, 150)}">
        <drawing file="../../../games/cave/hero.svg"/>
        <animation clip="run" time="{random(0, 0.4)}" speed="{random(0.7, 1.3)}"/>
        <face flip="true"/>
        <wrap margin="30"/>
      </entity>
    </repeat>
  </scene>
</game>
