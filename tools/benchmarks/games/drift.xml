<game>
  <plugin file="drift.py"/>
  <var name="n" value="50000"/>
  <var name="form" value="loop"/>
  <scene name="main">
    <repeat count="{game.n}"><entity><drift speed="{random(1, 20)}"/></entity></repeat>
  </scene>
</game>
