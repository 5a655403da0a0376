<!-- Each screen effect in turn. An effect is off while its entity is not visible. -->
<game title="Effects" size="960 600" background="#120f2e">
  <include file="parts/skyline.xml"/>
  <control name="next" keys="space right" pad="a"/>
  <template name="step" x="480" y="280">
    <on event="tick"><set name="self.visible" to="self == all('step')[scene.at]"/></on>
  </template>

  <scene name="main">
    <var name="at" value="0"/><var name="since" value="0"/>
    <entity extends="skyline"/>
    <entity name="bloom" extends="step"><bloom intensity="1.5"/></entity>
    <entity name="shockwave" extends="step">
      <shockwave speed="400" range="600" width="60" strength="30"/>
      <on event="tick"><set name="self.shockwave.radius" to="0" if="not self.visible or self.shockwave.radius ge 600"/></on>
    </entity>
    <entity name="heat" extends="step"><heat strength="3" wavelength="60"/></entity>
    <entity name="blur" extends="step"><blur radius="6"/></entity>
    <entity name="vignette" extends="step"><vignette amount="1" start="0.1"/></entity>
    <entity name="fade" extends="step"><fade color="#3a1cc0" amount="0.6"/></entity>
    <entity name="grade" extends="step"><grade saturation="0" brightness="1.4" tint="#ffd9a0" lift="#201008"/></entity>
    <entity name="tonemap" extends="step"><tonemap exposure="3"/></entity>

    <entity layer="hud" x="480" y="545"><shape box="340 76" corner="20" fill="#0a081ce8"/></entity>
    <entity layer="hud" x="480" y="532"><text value="&lt;{all('step')[scene.at].name}&gt;" size="28" weight="bold"/></entity>
    <entity layer="hud" x="480" y="564"><text value="{scene.at + 1} of {count('step')} · Space for the next" size="16"/></entity>

    <on event="press" control="next"><emit event="advance"/></on>
    <on event="tick" if="time - scene.since gt 3"><emit event="advance"/></on>
    <on event="advance"><set name="scene.at" to="(scene.at + 1) % count('step')"/><set name="scene.since" to="time"/></on>
  </scene>

  <test name="a key steps to the next effect, and so does waiting">
    <press control="next"/><wait seconds="0.1"/>
    <expect that="shockwave.visible and not bloom.visible"/>
    <wait seconds="3.1"/>
    <expect that="heat.visible and not shockwave.visible"/>
  </test>
</game>
