<!-- Giant letters scroll by, and are the only window on a game that plays behind them. -->
<game title="A mask on layers" size="960 600" background="#140f30">
  <control name="peek" keys="space" pad="a"/>
  <layer name="sky"/><layer name="main"/>
  <template name="wall"><collider/></template>
  <template name="ball" x="{random(40, 920)}" y="{random(140, 440)}" vx="{random(-160, 160)}" vy="{random(-160, 160)}">
    <shape circle="{random(8, 20)}" fill="{choice(['white', '#fff0b0', '#7ff5e0'])}"/>
    <collider/><mover response="bounce"/>
  </template>

  <scene name="main">
    <repeat count="10" as="i">
      <entity layer="sky" x="480" y="{30 + i * 60}"><shape box="960 60" fill="rgb(255, {240 - i * 22}, {50 + i * 14})"/></entity>
    </repeat>
    <entity layer="sky"><shape path="M0,400 Q120,290 260,370 T540,360 T800,350 T960,380 V600 H0Z" fill="#8a46d8"/></entity>
    <entity layer="sky"><shape path="M0,390 Q180,460 360,400 T700,410 T960,400 V600 H0Z" fill="#4f3cc0"/></entity>
    <repeat count="2" as="i">
      <entity extends="wall" x="480" y="{90 + i * 400}"><collider box="1000 20"/></entity>
      <entity extends="wall" x="{i * 980 - 10}" y="300"><collider box="20 600"/></entity>
    </repeat>
    <repeat count="40"><entity extends="ball"/></repeat>

    <entity name="window" layer="hud" x="480" y="300">
      <mask layers="sky main">
        <entity name="letters" x="-450" y="-10" vx="-110">
          <text value="PLAY BEHIND THE LETTERS" size="440" weight="black" align="left"/>
          <on event="tick" if="self.x + text_width(self) lt -480"><set name="self.x" to="480"/></on>
        </entity>
      </mask>
    </entity>
    <entity layer="hud" x="480" y="560"><text value="The letters mask two whole layers. Hold Space to see all of them." size="18"/></entity>
    <on event="tick"><set name="window.visible" to="not held('peek')"/></on>
  </scene>

  <test name="the letters come round again">
    <set name="letters.x" to="-470 - text_width(letters)"/><wait seconds="0.2"/>
    <expect that="letters.x gt 400"/>
  </test>
  <test name="peeking turns the mask off">
    <press control="peek"/><wait seconds="0.1"/>
    <expect that="not window.visible"/>
  </test>
</game>
