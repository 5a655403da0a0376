<!-- A plugin that generates a level. Change the seed while it runs, and the dungeon is dug anew. -->
<game title="Dungeon" size="960 600">
  <plugin file="dungeon.py"/>
  <axis name="across" negative="left a" positive="right d" pad="leftx dpadx"/>
  <axis name="down" negative="up w" positive="down s" pad="lefty dpady"/>
  <layer name="ground"/><layer name="main"/>
  <material name="floor" texture="parts/floor.png" texture_scale="0.4" fill="#e8dcc8"/>
  <material name="rock" fill="#34304a" stroke="#a79fc4" stroke_width="4"/>

  <template name="explorer">
    <shape circle="9" fill="#ffd27a" stroke="white" stroke_width="2" emissive="true"/>
    <light color="#ffc880" radius="300" intensity="1.5"/>
    <collider/><topdown across="across" down="down"/>
  </template>
  <template name="gem">
    <shape points="0,-11 8,0 0,11 -8,0" stroke="white" stroke_width="1.5" emissive="true"/>
    <light radius="170" intensity="1.3"/>
    <collider sensor="true"/><oscillate y="3" seconds="2" phase="{random()}"/>
    <on event="collide" with="hero"><destroy/></on>
  </template>

  <scene name="main" ambient="#5a587a">
    <entity layer="ground" x="480" y="300"><terrain box="960 600" material="floor" solid="false"/></entity>
    <entity x="480" y="300"><terrain box="960 600" material="rock"/></entity>
    <dungeon seed="4" rooms="10"/>
    <entity layer="hud" x="480" y="586"><text value="Gems left: {count('gem')}" size="16"/></entity>
  </scene>

  <test name="every gem can be reached">
    <expect that="count('gem') == 9"/>
    <change target="hero"><topdown remove="true"/><mover response="slide"/><navigator chase="gem" speed="900"/></change>
    <wait until="count('gem') == 0" seconds="10"/>
  </test>
</game>
