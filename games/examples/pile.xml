<!-- Newtonian bodies. Click to drop more. -->
<game title="A falling pile" size="960 600" background="#141a2e">
  <control name="drop" keys="mouse_left"/>
  <material name="rubber" friction="0.9" restitution="0.6"/>

  <template name="ground"><shape fill="#2a3563"/><collider/></template>
  <template name="piece" angle="{random(0, 360)}">
    <shape fill="hsl({random(160, 340)} 80% 66%)" stroke="#141a2e"/>
    <collider/>
    <body/>
    <on event="tick" if="self.y gt 700"><destroy/></on>
  </template>
  <template name="ball" extends="piece"><shape circle="{randint(9, 17)}"/><collider material="rubber"/></template>
  <template name="crate" extends="piece"><shape box="{randint(20, 40)} 24" corner="3"/></template>
  <template name="hook" extends="piece"><shape points="-18,-18 -5,-18 -5,5 18,5 18,18 -18,18"/></template>

  <scene name="main" gravity="0 900">
    <entity extends="ground" x="480" y="600">
      <shape points="-420,-280 -390,-280 -300,-50 300,-50 390,-280 420,-280 340,0 -340,0"/>
    </entity>
    <entity extends="ground" x="480" y="230" spin="50"><shape box="220 22" corner="11"/></entity>
    <entity layer="hud" x="24" y="30"><text value="{count('piece')} pieces. Click for more." align="left" size="18" fill="#8b98c4"/></entity>
    <on event="timer" every="0.06" if="count('piece') lt 150">
      <spawn extends="{choice(['ball', 'crate', 'hook'])}" x="{random(280, 680)}" y="-30"/>
    </on>
    <on event="press" control="drop"><spawn extends="ball" x="{mouse_x()}" y="{mouse_y()}"/></on>
  </scene>

  <test name="the pile stays in the bowl">
    <wait seconds="12"/>
    <expect that="count('piece') ge 140"/>
    <each of="piece" as="p"><expect that="p.y lt 550 or abs(p.x - 480) gt 340"/></each>
  </test>
</game>
