<!-- Dressed terrain: an outline, strips and decals that follow a carve, between layers that repeat. -->
<game title="Dressing" size="960 600" background="#a8dcf0">
  <control name="dig" keys="mouse_left"/>
  <layer name="clouds" parallax="0.1" repeat="1000 0" drift="-14 0"/>
  <layer name="hills" parallax="0.4" repeat="700 0"/>
  <layer name="main"/>
  <layer name="reeds" parallax="1.6" repeat="420 0"/>

  <material name="soil" fill="#a06a48" stroke="#5c3828" stroke_width="4">
    <strip shape="lumps" fill="#3f8f4f" depth="24"/>
    <strip shape="grass" fill="#7fcf5a" height="10" depth="13"/>
    <strip side="bottom" shape="grass" fill="#5c3828" height="14" depth="3"/>
  </material>
  <material name="rock" fill="#7d86a8" stroke="#485070" stroke_width="4">
    <strip shape="lumps" fill="white" height="6" depth="16" max_slope="60"/>
  </material>
  <template name="cloud" layer="clouds">
    <shape path="M-80,0 A26,26 0 0 1 -46,-28 A40,40 0 0 1 28,-34 A36,36 0 0 1 80,0Z" fill="#ffffffc0"/>
  </template>

  <scene name="main">
    <entity extends="cloud" x="160" y="140"/>
    <entity extends="cloud" x="720" y="100" scale="0.7"/>
    <entity layer="hills">
      <shape path="M-1,440 C100,440 120,320 230,320 S360,420 450,410 S520,370 570,380 S640,440 701,440 V600 H-1Z"
             fill="#86c4c8"/>
    </entity>
    <entity><terrain material="soil" path="M-300,450 C0,380 160,480 400,450 S760,390 1260,460 V640 H-300Z"/></entity>
    <entity><terrain material="soil" spline="200,240 320,215 460,235 430,295 330,335 240,300"/></entity>
    <entity><terrain material="rock" spline="620,230 700,170 770,200 840,240 780,300 690,310"/></entity>
    <repeat count="36" as="i">
      <entity x="{i * 36 - 150}" y="{random(500, 595)}" angle="{random(-30, 30)}" scale="{random(0.5, 1.3)}">
        <decal spline="-14,0 -4,-8 13,-4 6,8" fill="{choice(['#c08a60', '#84543a'])}"/>
      </entity>
    </repeat>
    <entity><decal path="M590,262 L690,244 L740,266 L870,240 V252 L738,280 L688,256 L590,274Z" fill="#ffd166"/></entity>
    <repeat count="5" as="i">
      <entity layer="reeds" x="{150 + i * 12}" y="610" angle="{i * 11 - 22}" scale="{random(0.7, 1.2)}">
        <shape path="M-8,0 Q-10,-70 8,-130 Q2,-60 8,0Z" fill="#1f5a48"/><oscillate angle="3" seconds="3" phase="{i / 9}"/>
      </entity>
    </repeat>
    <entity x="480" y="300"><camera/><oscillate x="140" seconds="14"/></entity>
    <entity layer="hud" x="480" y="36"><text value="Click to carve" size="20" fill="#1f4060"/></entity>

    <on event="press" control="dig">
      <carve x="{mouse_x()}" y="{mouse_y()}" circle="42"/>
      <spawn tags="mark" x="{mouse_x()}" y="{mouse_y()}"><decal circle="56" fill="#30181050"/></spawn>
    </on>
  </scene>

  <test name="a click carves a hole and leaves a mark">
    <expect that="material_at(480, 500) == 'soil'"/>
    <point x="480" y="500"/><press control="dig"/><wait seconds="0.1"/>
    <expect that="not solid(480, 500) and solid(480, 560) and count('mark') == 1"/>
  </test>
</game>
