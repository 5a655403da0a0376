<!-- One yard, seen flat, from above and in isometric. What the mouse points at turns gold. -->
<game title="Views" size="960 600" background="#14161f">
  <axis name="across" negative="left a" positive="right d" pad="leftx"/>
  <axis name="down" negative="up w" positive="down s" pad="lefty"/>
  <control name="switch" keys="space" pad="a"/>
  <material name="paving" texture="parts/floor.png" texture_scale="0.6" fill="#c4d0c0"/>
  <material name="brick" height="70" fill="#b9b4c4" side_fill="#c98468"/>
  <template name="crate">
    <var name="wood" value="peru"/><block box="46 46" height="36"/>
    <on event="tick">
      <set name="self.block.emissive" to="scene.chosen == self"/>
      <set name="self.block.fill" to="'gold' if scene.chosen == self else self.wood"/>
    </on>
  </template>
  <template name="solid"><collider/><occluder/></template>

  <scene name="main" view="isometric" eye_height="500" ambient="#70759a">
    <var name="chosen" value="none"/><var name="turns" value="0"/>
    <entity><terrain box="640 460" material="paving" solid="false"/><camera/></entity>
    <entity y="-218"><terrain box="640 24" material="brick"/></entity>
    <entity><terrain path="M-320,-206 h10 V220 H310 V-206 h10 V230 H-320Z" material="brick" height="8"/></entity>

    <entity extends="crate solid" x="170" y="-110"/>
    <entity extends="crate solid" x="220" y="-104" angle="8"/>
    <entity name="top" extends="crate" x="194" y="-108" angle="25" elevation="36">
      <var name="wood" value="sandybrown"/>
    </entity>

    <!-- A bridge on two piers. It has no collider, so the hero walks under it. -->
    <entity x="-190" y="-60"><terrain box="50 36" material="brick"/></entity>
    <entity x="-190" y="130"><terrain box="50 36" material="brick"/></entity>
    <entity x="-190" y="35" elevation="70" z="2"><block box="60 240" height="10" fill="tan"/></entity>

    <entity name="slab" x="-30" y="-100">
      <sprite image="parts/stones.png" normal_map="parts/stones_normals.png" size="80 80" anchor="0.5 1"/>
      <on event="tick"><set name="self.sprite.tint" to="'gold' if scene.chosen == self else 'white'"/></on>
    </entity>
    <entity x="60" y="10" elevation="50" z="3">
      <shape circle="7" fill="ivory" emissive="true" upright="true"/>
      <light color="#ffd9a0" radius="520" intensity="1.3" depth="90"/><oscillate x="70" seconds="6"/>
    </entity>
    <entity name="hero" x="40" y="110" z="1">
      <shape path="M-11,0 L-4,-24 A9,9 0 1 1 4,-24 L11,0 Q0,7 -11,0Z" fill="turquoise" upright="true"/>
      <collider circle="11"/><topdown across="across" down="down"/>
    </entity>

    <entity layer="hud" x="480" y="574">
      <text value="The view is {scene.view}. Space changes it, the arrows walk, and the mouse picks." size="18"/>
    </entity>
    <on event="tick"><set name="scene.chosen" to="picked('crate') or picked('slab')"/></on>
    <on event="press" control="switch">
      <set name="scene.view" to="['flat', 'topdown', 'isometric'][scene.turns % 3]"/><add name="scene.turns" by="1"/>
    </on>
  </scene>

  <test name="picking and walking follow the view">
    <point x="694" y="262"/><wait seconds="0.1"/>
    <expect that="scene.chosen == top and top.block.fill == 'gold'"/>
    <press control="switch"/><steer axis="down" to="-1"/><wait seconds="2"/>
    <expect that="scene.view == 'flat' and not scene.chosen and round(hero.x) == 40 and round(hero.y) == -195"/>
  </test>
</game>
