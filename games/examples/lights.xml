<!-- Lamps, a beam and a picture of light, with the hard and soft shadows of things that move. -->
<game title="Lights" size="960 600">
  <material name="floor" texture="parts/floor.png" texture_scale="0.7" fill="#d0ced8"/>
  <template name="lamp"><shape circle="6" fill="ivory" emissive="true"/><light radius="330" intensity="1.6"/></template>
  <template name="block"><shape box="30 30" corner="3" fill="#3a3f66" stroke="#c9cdf0" emissive="true"/><occluder/></template>
  <template name="label"><text size="17" weight="medium" emissive="true"/></template>
  <template name="carousel" spin="20">
    <repeat count="5" as="i"><entity extends="block" x="{cos(i * 72) * 75}" y="{sin(i * 72) * 75}" angle="{i * 72}"/></repeat>
  </template>

  <scene name="main" ambient="#262842">
    <entity x="480" y="300"><terrain box="960 600" material="floor" solid="false"/></entity>

    <entity extends="lamp carousel" x="190" y="190"><light color="#ff8a3d" softness="0"/></entity>
    <entity extends="label" x="190" y="36"><text value="Hard shadows"/></entity>
    <entity extends="lamp carousel" x="770" y="190" spin="-20"><light color="#35c4ff" softness="14"/></entity>
    <entity extends="label" x="770" y="36"><text value="Soft shadows"/></entity>

    <entity extends="lamp" x="60" y="480">
      <light color="#8dffb8" cone="36" radius="560"/>
      <on event="tick"><set name="self.angle" to="sin(time * 60) * 12 - 6"/></on>
    </entity>
    <entity name="post" extends="block" x="220" y="470"><shape circle="12"/></entity>
    <entity extends="label" x="70" y="520"><text value="A cone"/></entity>

    <entity x="790" y="450" spin="8"><light image="parts/rose.png" radius="105" intensity="1.5" shadows="false"/></entity>
    <entity extends="label" x="630" y="520"><text value="An image"/></entity>

    <entity name="torch" extends="lamp" x="480" y="300">
      <light color="#e27dff" radius="220"/>
      <on event="tick" if="mouse_x() or mouse_y()"><set name="self.x" to="mouse_x()"/><set name="self.y" to="mouse_y()"/></on>
    </entity>
    <entity layer="hud" x="480" y="576"><text value="Move the mouse to carry the violet lamp." size="18"/></entity>
  </scene>

  <test name="the lamp follows the mouse, and the post blocks it">
    <point x="220" y="430"/><wait seconds="0.1"/>
    <expect that="torch.y == 430 and light_at(220, 540) lt light_at(110, 430) / 2"/>
  </test>
</game>
