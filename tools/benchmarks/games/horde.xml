<game size="1280 720">
  <var name="n" value="2000"/>
  <scene name="main">
    <entity name="hero" x="640" y="360"/>
    <repeat count="{game.n}" as="i">
      <entity tags="foe" x="{640 + cos((i + 1) * 137.5) * (30 + sqrt(i + 1) * 10)}" y="{360 + sin((i + 1) * 137.5) * (30 + sqrt(i + 1) * 10)}">
        <shape circle="7"/><collider/><mover/><follow target="hero" speed="45"/>
      </entity>
    </repeat>
  </scene>
</game>
