<!-- Pixel-art sprites from one sheet, layers with parallax, and a camera that follows. -->
<game title="Sprites and a camera" size="960 600" background="#0a0d1f">
  <axis name="turn" negative="left a" positive="right d" pad="leftx"/>
  <control name="thrust" keys="up w space" pad="a"/>
  <sound name="chime" pitch="E6 B6" wave="triangle" seconds="0.2"/>
  <var name="gems" value="0"/>
  <layer name="far" parallax="0.2"/>
  <layer name="near" parallax="0.5"/>
  <layer name="main"/>

  <template name="art"><sprite image="parts/space.png" smooth="false"/></template>
  <template name="scattered" x="{random(-700, 700)}" y="{random(-500, 500)}"/>
  <template name="star" extends="art scattered"><sprite region="48 0 5 5" opacity="{random(0.2, 0.8)}"/></template>

  <scene name="main">
    <repeat count="500"><entity extends="star" layer="far" scale="0.34" x="{base + 400}" y="{base + 240}"/></repeat>
    <repeat count="200"><entity extends="star" layer="near" scale="0.67" x="{base + 240}" y="{base + 150}"/></repeat>
    <repeat count="90">
      <entity extends="art scattered" spin="{random(-20, 20)}" scale="{random(1, 2.5)}"><sprite region="16 0 16 16"/></entity>
    </repeat>
    <repeat count="120">
      <entity extends="art scattered" tags="gem">
        <sprite region="32 0 16 16" tint="{choice(['#ff7fb0', '#6fe3ff', '#ffe27f'])}"/>
        <collider circle="6" sensor="true"/>
        <on event="collide" with="ship"><add name="game.gems" by="1"/><play sound="chime"/><destroy/></on>
      </entity>
    </repeat>
    <entity name="ship" extends="art">
      <sprite region="0 0 16 16"/>
      <collider circle="7"/>
      <camera zoom="3"/>
      <entity name="flame" extends="art" x="-11"><sprite region="54 0 8 6" blend="add"/></entity>
      <on event="tick">
        <set name="flame.visible" to="held('thrust')"/>
        <set name="self.spin" to="axis('turn') * 220"/>
        <add name="self.vx" by="(cos(self.angle) * 260 * held('thrust') - self.vx) * dt"/>
        <add name="self.vy" by="(sin(self.angle) * 260 * held('thrust') - self.vy) * dt"/>
      </on>
    </entity>
    <entity layer="hud" x="24" y="30"><text value="{game.gems} gems. Steer with the arrow keys." align="left" size="18"/></entity>
  </scene>

  <test name="the ship flies through a gem">
    <set name="nearest('gem', ship).y" to="0"/>
    <set name="nearest('gem', ship).x" to="40"/>
    <press control="thrust"/>
    <wait seconds="1"/>
    <expect that="game.gems ge 1 and ship.x gt 40"/>
  </test>
</game>
