<!-- Fog of war: a vision that goes all round is the mask of a dark sheet, and rules ask the same question. -->
<game title="Fog of war" size="960 600">
  <axis name="across" negative="left a" positive="right d" pad="leftx dpadx"/>
  <axis name="down" negative="up w" positive="down s" pad="lefty dpady"/>
  <layer name="ground"/><layer name="main"/><layer name="fog"/>
  <material name="floor" texture="parts/floor.png" texture_scale="0.6" fill="#f0d6a8"/>
  <material name="wall" fill="#5a6494" stroke="#c9cdf0" stroke_width="3"/>
  <!-- The fog only dims the map, so what lurks in it hides itself. -->
  <template name="lurker" visible="false">
    <shape path="M-13,14 V-2 A13,13 0 0 1 13,-2 V14 L7,9 L0,14 L-7,9Z" fill="#e8484f" stroke="#5c1420"/>
    <oscillate y="30" seconds="3" phase="{random()}"/>
    <repeat count="2" as="i"><entity x="{i * 10 - 5}" y="-3"><shape circle="3"/></entity></repeat>
    <on event="tick"><set name="self.visible" to="distance(self, hero) lt 330 and can_see(self, hero)"/></on>
  </template>

  <scene name="main">
    <entity layer="ground" x="480" y="300"><terrain box="960 600" material="floor" solid="false"/></entity>
    <entity><terrain material="wall" path="M0,0H960V600H0Z M24,24V576H936V24Z"/></entity>
    <entity><terrain material="wall" path="M560,130H800V158H588V360H560Z"/></entity>
    <entity><terrain material="wall" path="M170,420H420V448H170Z M700,400H728V580H700Z"/></entity>
    <repeat count="3" as="i"><entity x="{190 + i * 110}" y="170"><terrain circle="24" material="wall"/></entity></repeat>
    <entity name="hidden" extends="lurker" x="680" y="260"/>
    <entity extends="lurker" x="200" y="300"/>
    <entity extends="lurker" x="830" y="490"/>
    <entity name="hero" x="420" y="300">
      <shape circle="12" fill="#35c4ff" stroke="white" stroke_width="3"/>
      <collider/><topdown across="across" down="down"/>
      <entity layer="fog">
        <shape box="2000 2000" fill="#0b0e24d8"/>
        <mask invert="true"><entity><vision cone="360" range="380" fill="white" fade="0.4" depth="20"/></entity></mask>
      </entity>
    </entity>
    <entity layer="hud" x="480" y="546">
      <shape box="400 36" corner="18" fill="#0b0e24"/>
      <text value="Walk with the arrows, and look round the walls" size="17"/>
    </entity>
  </scene>

  <test name="a lurker shows once the hero is round the wall">
    <wait seconds="0.1"/><expect that="not hidden.visible"/>
    <steer axis="across" to="1"/><steer axis="down" to="1"/><wait until="hero.x gt 620" seconds="3"/>
    <expect that="hidden.visible"/>
  </test>
</game>
