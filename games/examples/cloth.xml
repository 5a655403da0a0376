<game title="Cloth" size="960 600" background="#171a2e">
  <plugin file="cloth.py"/>

  <scene name="main">
    <entity x="480" y="300">
      <shape box="960 600" gradient="linear-gradient(#1d2350, #6d4a7e 60%, #f0a070)"/>
    </entity>
    <entity name="banner" x="220" y="100">
      <cloth image="parts/banner.png" wind="150"/>
      <on event="tick"><set name="self.cloth.wind" to="(mouse_x() - 380) * 0.9"/></on>
    </entity>
    <entity y="100"><line points="120,520 120,0 840,0 840,520" width="10" color="#241a2c"/></entity>
    <repeat count="6" as="peg">
      <entity x="{220 + round(peg * 5.8) * 15.3}" y="102"><shape box="8 24" corner="3" fill="#f3d9a4"/></entity>
    </repeat>
    <entity layer="hud" x="480" y="40"><text value="Move the mouse to change the wind" size="20"/></entity>
  </scene>

  <test name="the wind blows the hem aside">
    <point x="900" y="300"/>
    <wait seconds="2"/>
    <expect that="banner.cloth.points[19][0][0] gt 60"/>
    <expect that="banner.cloth.points[0][0][0] == 0"/>
  </test>
</game>
