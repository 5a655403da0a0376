<!-- Pixel art: a walker who passes before and behind trees, under a camera that can glide. -->
<game title="Pixel art" size="320 180" pixel_art="true">
  <include library="pause"/>
  <axis name="walk_x" negative="left a" positive="right d" pad="leftx"/>
  <axis name="walk_y" negative="up w" positive="down s" pad="lefty"/>
  <control name="glide" keys="g" pad="y"/>
  <layer name="ground" repeat="64 64"/>
  <layer name="main" sort="y"/>

  <particles name="flames" life="0.4 0.8" speed="10 26" spread="50" size="5 1" color="#fff4b0 #f08c3c #a03040" emissive="true"/>
  <template name="shaded"><entity z="-1"><shape box="11 4" corner="2" fill="#1c284050"/></entity></template>
  <template name="fir" extends="shaded"><sprite image="parts/fir.png" anchor="0.5 1"/><collider box="6 3"/></template>

  <scene name="camp" ambient="#8088c0">
    <entity layer="ground"><sprite image="parts/meadow.png"/></entity>
    <entity z="-1">
      <shape spline="-105,14 -75,2 -38,16 -44,40 -84,42" fill="#4a90c8" stroke="#c8d8a0" stroke_width="2"/>
    </entity>
    <repeat count="150" as="i">
      <entity extends="fir" x="{cos(i * 137.5) * (160 + i * 2)}" y="{sin(i * 137.5) * (90 + i * 1.5)}"/>
    </repeat>
    <entity extends="fir" x="-24" y="-8"/>
    <entity name="fire" x="36" y="10">
      <shape box="11 3" fill="#483034"/><collider circle="5"/><light radius="130" color="#ffb060" intensity="1.3"/>
      <emitter particles="flames" rate="50"/>
    </entity>

    <entity name="walker" extends="shaded">
      <sprite image="parts/walker.png" grid="9 13" anchor="0.5 1"/>
      <animation clip="stand" fps="8"><clip name="stand" frames="0"/><clip name="walk" frames="0-2"/></animation>
      <collider circle="3"/><topdown across="walk_x" down="walk_y" speed="50"/>
      <camera smoothing="0.3"/>
      <on event="tick"><set name="self.animation.clip" to="'walk' if self.vx or self.vy else 'stand'"/></on>
      <on event="press" control="glide"><set name="self.camera.glide" to="not self.camera.glide"/></on>
    </entity>
    <entity layer="hud" x="6" y="171">
      <text value="Arrows walk. G: the camera {'glides' if walker.camera.glide else 'steps'}" size="10" align="left" fill="#fff4dc"/>
    </entity>
  </scene>

  <test name="the fire is in the way">
    <set name="walker.y" to="10"/>
    <steer axis="walk_x" to="1"/>
    <wait seconds="1.5"/>
    <expect that="20 lt walker.x lt fire.x"/>
  </test>
</game>
