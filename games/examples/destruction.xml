<!-- Carving, filling and shattering. -->
<game title="Destruction" size="960 600" background="#1b2140">
  <control name="blast" keys="mouse_left"/>
  <control name="build" keys="mouse_right"/>
  <sound name="boom" wave="noise" pitch="220" slide="-24" seconds="0.5"/>
  <material name="clay" fill="#b5654a"/>
  <material name="sand" fill="#e3b36b"/>
  <material name="rock" fill="#3a4270" carvable="false"/>

  <template name="jar">
    <shape points="-10,-26 10,-26 8,-16 20,-4 14,24 -14,24 -20,-4 -8,-16" fill="hsl({random(170, 330)} 80% 68%)"/>
    <collider/><body/>
    <on event="collide" if="event.speed gt 450"><shatter extends="shard"/></on>
  </template>
  <template name="shard"><on event="timer" after="{random(4, 7)}"><destroy/></on></template>
  <template name="blast">
    <shape circle="46" fill="#ffd9a0" blend="add"/>
    <on event="start">
      <carve circle="46"/>
      <play sound="boom"/>
      <set name="view.camera.shake" to="9"/>
      <each of="{within(self.x, self.y, 70, 'jar')}" as="jar"><shatter target="jar" extends="shard" speed="240"/></each>
    </on>
    <on event="tick">
      <set name="self.shape.opacity" to="max(0, self.shape.opacity - 5 * dt)"/>
      <destroy if="self.shape.opacity == 0"/>
    </on>
  </template>

  <scene name="main" gravity="0 900">
    <entity name="view" x="480" y="300"><camera/></entity>
    <entity><terrain solid="false" fill="#2b2542" path="M-20 330C200 220 300 400 500 340S800 230 980 320V620H-20Z"/></entity>
    <entity><terrain material="sand" path="M-20 330C200 220 300 400 500 340S800 230 980 320V620H-20Z"/></entity>
    <entity><terrain material="clay" path="M-20 400C180 330 330 470 520 420S820 340 980 400V620H-20Z"/></entity>
    <entity><terrain material="rock" path="M-20 560C300 520 600 590 980 540V620H-20Z"/></entity>
    <repeat count="7" as="i">
      <entity extends="jar" x="{120 + i * 120}" y="{ray(120 + i * 120, 0, 90, 600) - 30}"/>
    </repeat>
    <entity layer="hud" x="480" y="36"><text value="Left click to blast, right click to build" size="20" fill="#8b98c4"/></entity>
    <on event="press" control="blast"><spawn extends="blast" x="{mouse_x()}" y="{mouse_y()}"/></on>
    <on event="timer" every="0.05" if="held('build')"><fill x="{mouse_x()}" y="{mouse_y()}" circle="20" material="sand"/></on>
  </scene>

  <test name="a blast digs a hole and breaks a jar, and sand fills it again">
    <point x="480" y="350"/><press control="blast"/>
    <wait seconds="0.2"/>
    <expect that="not material_at(480, 392) and count('jar') == 6 and count('shard') ge 8"/>
    <point x="480" y="385"/><press control="build"/>
    <wait seconds="0.2"/>
    <expect that="material_at(480, 392) == 'sand'"/>
  </test>
</game>
