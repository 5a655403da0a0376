<!-- Gradients, colour points, and an SVG drawing that stays sharp under zoom. -->
<game title="Gradients" size="960 600">
  <control name="zoom" keys="space mouse_left"/>

  <scene name="main">
    <!-- CSS gradients. -->
    <entity x="480" y="300">
      <shape box="960 600" gradient="linear-gradient(#1c2260, #7a4c9c 35%, #f08a84 60%, #ffd9a0 75%)"/>
    </entity>
    <entity x="260" y="380">
      <shape circle="220" gradient="radial-gradient(closest-side, #fffbe8 24%, #ffd27a90 27%, #ff9a6000)"/>
    </entity>
    <!-- A colour for each point of an outline. -->
    <entity><shape points="420,480 680,290 740,480" colors="#f0a090 #ffd0c0 #8a5490"/></entity>
    <entity><shape points="740,480 680,290 980,480" colors="#5a3c80 #a070b0 #6a4488"/></entity>
    <!-- Colours placed anywhere. -->
    <entity>
      <shape path="M0,440 C200,390 330,470 520,460 S800,420 960,450 V600 H0Z"
             colors="250,430 #ffb070; 20,520 #b8506c; 560,490 #c8607a; 900,460 #70407c; 500,590 #50306c"/>
    </entity>
    <entity>
      <shape path="M0,560 C240,590 420,500 620,510 S860,570 960,540 V600 H0Z"
             colors="560,515 #a04c78; 60,590 #3a2458; 900,590 #261c48"/>
    </entity>

    <entity name="balloon" x="480" y="230">
      <drawing file="parts/balloon.svg"/><oscillate y="5" angle="2" seconds="5"/>
    </entity>
    <entity name="view" x="480" y="300"><camera/></entity>
    <entity layer="hud" x="120" y="36"><text value="Hold Space to zoom" size="20"/></entity>
    <on event="press" control="zoom"><tween name="view.camera.zoom" to="8" seconds="1.5" ease="in_out"/></on>
    <on event="release" control="zoom"><tween name="view.camera.zoom" to="1" seconds="1" ease="in_out"/></on>
  </scene>

  <test name="the view closes in on the basket, and draws back">
    <press control="zoom"/><wait seconds="1.6"/>
    <expect that="view.camera.zoom == 8"/>
    <release control="zoom"/><wait seconds="1.1"/>
    <expect that="view.camera.zoom == 1"/>
  </test>
</game>
